create table runs (state text);
create table steps (state text);
