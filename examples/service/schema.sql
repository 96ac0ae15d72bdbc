create table refunds (order_id integer primary key, state text not null, stopped boolean not null default false);
create table credit_notes (event text not null, order_id integer not null);
