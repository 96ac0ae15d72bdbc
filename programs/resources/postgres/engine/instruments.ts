// The SQL that makes a database observable and repeatable. It runs before `setup`.
//
// - A trigger on each table tells of each changed row in a notice, and logs it in a table, where only a commit leaves it.
// - An event trigger gives new tables that trigger.
// - The functions of time and chance read a file that the engine writes before each statement.
import { CLOCK_KEYWORDS, literal } from "./sql.ts";

/** The code of the notices, which no client gets. Each has a JSON list that begins with its kind. */
export const NOTICE = "SCHK0";

/** Programs run in this role. It owns what `setup` makes as `postgres`, but cannot reach files or start programs. */
export const ROLE = "stopcheck_program";

const UUID = `overlay(overlay(stopcheck.draw() placing '4' from 13) placing '8' from 17)::uuid`;
const between = (type: string): string => `floor($1 + random()::numeric * ($2::numeric - $1 + 1))::${type}`;
const unsupported = (name: string): string => `stopcheck.tell('unsupported', '${name}') is null`;

/** Each built-in function that is replaced, if this version has it: its result, whether it is volatile, and its body. */
const REPLACED: Readonly<Record<string, readonly [string, "stable" | "volatile", string]>> = {
  "now()": ["timestamptz", "stable", "stopcheck.time(2)"],
  "transaction_timestamp()": ["timestamptz", "stable", "stopcheck.time(2)"],
  "statement_timestamp()": ["timestamptz", "stable", "stopcheck.time(3)"],
  "clock_timestamp()": ["timestamptz", "volatile", "stopcheck.time(3)"],
  "timeofday()": ["text", "volatile", "to_char(stopcheck.time(3), 'Dy Mon DD HH24:MI:SS.US YYYY TZ')"],
  "age(timestamptz)": ["interval", "stable", "age(now()::date::timestamptz, $1)"],
  "age(timestamp)": ["interval", "stable", "age(now()::date::timestamp, $1)"],
  "random()": ["float8", "volatile", "('x' || left(stopcheck.draw(), 13))::bit(52)::int8 / 2::float8 ^ 52"],
  "random(int4, int4)": ["int4", "volatile", between("int4")],
  "random(int8, int8)": ["int8", "volatile", between("int8")],
  "gen_random_uuid()": ["uuid", "volatile", UUID],
  "uuidv4()": ["uuid", "volatile", UUID],
  "uuidv7()": [
    "uuid",
    "volatile",
    `(lpad(to_hex(floor(extract(epoch from clock_timestamp()) * 1000)::int8), 12, '0') || '7'
      || lpad(to_hex(stopcheck.part(1)::int8), 3, '0') || '8' || left(stopcheck.draw(), 15))::uuid`,
  ],
  "pg_sleep(float8)": ["void", "volatile", ""],
  "pg_sleep_for(interval)": ["void", "volatile", ""],
  "pg_sleep_until(timestamptz)": ["void", "volatile", ""],
  "pg_cancel_backend(int4)": ["bool", "volatile", unsupported("pg_cancel_backend")],
  "pg_terminate_backend(int4)": ["bool", "volatile", unsupported("pg_terminate_backend")],
  "pg_terminate_backend(int4, int8)": ["bool", "volatile", unsupported("pg_terminate_backend")],
};

/** Postgres calls a built-in function by its ID, whatever its body is. So the original is renamed. */
const replacements = Object.entries(REPLACED).map(([signature, [result, volatility, body]]) => {
  const declared = signature.replace("backend(int4, int8", "$& default 0");
  return `if to_regprocedure('${signature}') is not null then
    alter function pg_catalog.${signature} rename to real_${signature.split("(")[0]};
    create function pg_catalog.${declared} returns ${result} language sql ${volatility} as $f$ select ${body} $f$;
  end if;`;
});

const keywords = Object.entries(CLOCK_KEYWORDS).map(
  ([name, type]) => `create function pg_catalog."${name}"(digits int4 default 6) returns ${type} language sql stable
    as $$ select to_timestamp(round(extract(epoch from now())::numeric, digits))::${type} $$;`,
);

export const instruments = (clockFile: string): string => `
do $$ begin
  if to_regrole('postgres') is null then create role postgres superuser; end if;
  execute format('alter database %I owner to postgres', current_database());
end $$;
alter schema public owner to postgres;
create role ${ROLE} createrole in role postgres;
create schema stopcheck;
grant usage on schema stopcheck to public;
create unlogged table stopcheck.changes (statement text, verb text, name text);
create table stopcheck.saved_rows (relation oid primary key, rows text[], refill text);
create table stopcheck.saved_sequences (relation oid, value int8, is_called bool);

create function stopcheck.tell(variadic parts text[]) returns bool language plpgsql as $$ begin
  raise info using errcode = '${NOTICE}', message = to_json(parts);
  return true;
end $$;

-- The statement's number, the transaction's time and the statement's time.
create function stopcheck.part(n int4) returns text language plpgsql stable security definer as $$ begin
  return split_part(pg_read_file(${literal(clockFile)}), ' ', n);
end $$;

create function stopcheck.time(part int4) returns timestamptz language plpgsql stable as $$ begin
  perform stopcheck.tell('clock');
  return stopcheck.part(part)::timestamptz;
end $$;

-- 32 hexadecimal digits, which depend on the statement's number and on how many it has drawn.
create function stopcheck.draw() returns text language plpgsql as $$
declare
  statement text := stopcheck.part(1);
  latest text := current_setting('stopcheck.drawn', true);
  drawn int8 := case when split_part(latest, ' ', 1) = statement then split_part(latest, ' ', 2)::int8 else 0 end;
begin
  if drawn = 0 then perform stopcheck.tell('random'); end if;
  return md5(set_config('stopcheck.drawn', statement || ' ' || drawn + 1, false));
end $$;

do $$ begin ${replacements.join("\n")} end $$;
${keywords.join("\n")}

create function stopcheck.name_of(relation oid) returns text language plpgsql stable as $$ begin
  return (select case nspname when 'public' then relname::text else nspname || '.' || relname end
    from pg_class c join pg_namespace n on n.oid = relnamespace where c.oid = coalesce(pg_partition_root(relation), relation));
end $$;

create function stopcheck.note(verb text, name text, relation oid, count int8, content text) returns void
language plpgsql as $$ begin
  if count <> 0 then insert into stopcheck.changes values (stopcheck.part(1), verb, name); end if;
  perform stopcheck.tell('change', verb, name, relation::text, count::text, md5(content));
end $$;

create function stopcheck.on_change() returns trigger language plpgsql security definer as $$
declare count int8 := 1;
begin
  if current_setting('stopcheck.host', true) = 'on' then return null; end if;
  if tg_op = 'TRUNCATE' then execute format('select count(*) from only %s', tg_relid::regclass) into count;
  elsif tg_op = 'UPDATE' and old::text = new::text then count := 0;
  end if;
  perform stopcheck.note(replace(lower(tg_op), 'truncate', 'delete'), stopcheck.name_of(tg_relid), tg_relid, count,
    case tg_op when 'TRUNCATE' then '' when 'DELETE' then old::text else new::text end);
  return null;
end $$;

create function stopcheck.on_schema() returns event_trigger language plpgsql security definer as $$
declare each record;
begin
  if current_setting('stopcheck.busy', true) = 'on' then return; end if;
  if tg_event = 'sql_drop' then
    for each in select * from pg_event_trigger_dropped_objects() where not is_temporary loop
      perform stopcheck.tell('schema');
      if each.object_type = 'table' then
        perform stopcheck.note('delete', regexp_replace(each.schema_name || '.', '^public[.]$', '') || each.object_name, 0, -1, '');
      end if;
    end loop;
    return;
  end if;
  perform set_config('stopcheck.busy', 'on', true);
  perform stopcheck.tell(case count(*) when 0 then 'tried' else 'schema' end) from pg_event_trigger_ddl_commands()
    having bool_and(schema_name is not distinct from 'pg_temp') is not true;
  for each in select distinct c.oid::regclass as name, relkind from pg_event_trigger_ddl_commands() join pg_class c on c.oid = objid
      where classid = 'pg_class'::regclass and relkind in ('r', 'p') and relpersistence <> 't' and not in_extension loop
    if not exists (select from pg_trigger where tgrelid = each.name and tgname = 'stopcheck_table') then
      execute format('create trigger stopcheck_table before truncate on %s execute function stopcheck.on_change()', each.name);
      if each.relkind = 'r' then
        execute format('create trigger stopcheck_row after insert or update or delete on %s for each row execute function stopcheck.on_change()', each.name);
      end if;
    end if;
  end loop;
  for each in select tgrelid::regclass as name, tgname from pg_trigger
      where tgfoid = 'stopcheck.on_change'::regproc and tgenabled <> 'A' loop
    execute format('alter table only %s enable always trigger %I', each.name, each.tgname);
  end loop;
  for each in select p.oid::regprocedure as name, proname from pg_proc p join pg_language l on l.oid = prolang
      where tg_tag = 'CREATE EXTENSION' and lanname = 'c'
      and proname in ('uuid_generate_v1', 'uuid_generate_v1mc', 'uuid_generate_v4', 'gen_random_uuid', 'gen_random_bytes') loop
    execute format('create or replace function %s returns %s language sql as %L', each.name,
      case each.proname when 'gen_random_bytes' then 'bytea' else 'uuid' end,
      case each.proname when 'gen_random_bytes'
        then $f$ select substr(decode(string_agg(stopcheck.draw(), ''), 'hex'), 1, $1) from generate_series(0, $1 / 16) $f$
        else 'select pg_catalog.gen_random_uuid()' end);
  end loop;
  perform set_config('stopcheck.busy', '', true);
end $$;

create view stopcheck.tables as
  select c.oid::regclass as relation, relkind, relispartition from pg_class c join pg_trigger on tgrelid = c.oid
  where tgname = 'stopcheck_table';

-- For each table, the query that gives its rows in the order of its primary key, or else of their text.
create view stopcheck.queries as
  select stopcheck.name_of(relation) as name, format('select * from %s stopcheck_row order by %s', relation, coalesce(
    (select string_agg(quote_ident(attname), ', ' order by array_position(conkey, attnum)) from pg_constraint
      join pg_attribute on attrelid = conrelid and attnum = any (conkey) where conrelid = relation and contype = 'p'),
    'stopcheck_row::text')) as query
  from stopcheck.tables where not relispartition order by 1;

-- The rows are kept as text, so that no type or column is depended on.
create function stopcheck.save() returns void language plpgsql as $$
declare each record;
begin
  truncate stopcheck.saved_rows, stopcheck.saved_sequences;
  for each in select relation, (select string_agg(quote_ident(attname), ', ') from pg_attribute
      where attrelid = relation and attnum > 0 and not attisdropped and attgenerated = '') as columns
      from stopcheck.tables where relkind = 'r' loop
    execute format('insert into stopcheck.saved_rows select $1, array_agg(stopcheck_row::text), $2 from only %s stopcheck_row', each.relation)
    using each.relation, format('insert into %1$s (%2$s) overriding system value select %2$s from unnest($1::%1$s[])', each.relation, each.columns);
  end loop;
  for each in select oid::regclass as name from pg_class where relkind = 'S' and relpersistence <> 't' loop
    execute format('insert into stopcheck.saved_sequences select $1, last_value, is_called from %s', each.name) using each.name;
  end loop;
end $$;

-- Only TRUNCATE puts each row back in the same place, which decides the order of a query that gives none.
-- With no list, any table that is not empty may have changed.
create function stopcheck.restore(changed oid[]) returns void language plpgsql as $$
declare
  emptied oid[] := array(
    with recursive found (relation) as (
      select relation from stopcheck.saved_rows where relation = any (changed) or changed is null and pg_relation_size(relation) > 0
      union select conrelid from pg_constraint join found on confrelid = relation)
    select relation from found);
  each record;
begin
  if emptied <> '{}' then
    execute 'truncate ' || (select string_agg(case relkind when 'r' then 'only ' else '' end || oid::regclass, ', ')
      from pg_class where oid = any (emptied));
  end if;
  for each in select * from stopcheck.saved_rows where relation = any (emptied) and rows is not null loop
    execute each.refill using each.rows;
  end loop;
  perform setval(relation, value, is_called) from stopcheck.saved_sequences;
  delete from stopcheck.changes;
end $$;

create event trigger stopcheck_command on ddl_command_end execute function stopcheck.on_schema();
create event trigger stopcheck_drop on sql_drop execute function stopcheck.on_schema();
alter event trigger stopcheck_command enable always;
alter event trigger stopcheck_drop enable always;
`;

/** Gives the programs' role the rights of the roles that `setup` has made. */
export const AFTER_SETUP = `do $$ declare role text; begin
  for role in select rolname from pg_roles where oid >= 16384 and not rolsuper and not pg_has_role(oid, '${ROLE}', 'member') loop
    execute format('grant %I to ${ROLE}', role);
  end loop;
end $$`;
