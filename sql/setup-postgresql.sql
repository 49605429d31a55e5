-- Creates the role that Rowcast connects as, with the least rights. A superuser runs it in the
-- database to capture, and may run it again:
--
--   psql -d shop -f setup-postgresql.sql -c '\password rowcast'
--
--   -v role=NAME        another name than rowcast
--   -v schemas=PATTERN  read only the schemas that match, such as 'public|sales', and no later ones
--   -v reads=off        read no table: enough for snapshot.mode=no_data without signals or reselects
\set ON_ERROR_STOP on
\if :{?role} \else \set role rowcast \endif
\if :{?schemas} \else \set schemas '' \endif
\if :{?reads} \else \set reads on \endif

BEGIN;
-- Or a user's function could stand in for a built-in one, and run as the superuser.
SET LOCAL search_path = pg_catalog, pg_temp;
SELECT format('CREATE ROLE %I', :'role') WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolname = :'role') \gexec
ALTER ROLE :"role" LOGIN;
ALTER ROLE :"role" REPLICATION;
GRANT CONNECT ON DATABASE :"DBNAME" TO :"role";

\if :reads
CREATE EXTENSION IF NOT EXISTS rowcast;

CREATE TEMPORARY VIEW captured AS
    SELECT oid, nspname FROM pg_namespace
    WHERE nspname !~ '^(pg_.*|information_schema|rowcast)$'
        AND (:'schemas' = '' OR nspname ~ ('^(' || :'schemas' || ')$'));
SELECT format('GRANT USAGE ON SCHEMA %I TO %I', nspname, :'role') FROM captured \gexec
SELECT format('GRANT SELECT ON ALL TABLES IN SCHEMA %I TO %I', nspname, :'role') FROM captured \gexec

-- The same for what you, or those who own tables today, create later.
CREATE TEMPORARY VIEW creators AS
    SELECT current_user AS creator UNION SELECT pg_get_userbyid(relowner) FROM pg_class
    WHERE relkind IN ('r', 'p') AND relnamespace IN (SELECT oid FROM captured);
SELECT format('ALTER DEFAULT PRIVILEGES FOR ROLE %I GRANT USAGE ON SCHEMAS TO %I', creator, :'role') FROM creators WHERE :'schemas' = '' \gexec
SELECT format('ALTER DEFAULT PRIVILEGES FOR ROLE %I GRANT SELECT ON TABLES TO %I', creator, :'role') FROM creators WHERE :'schemas' = '' \gexec
SELECT format('ALTER DEFAULT PRIVILEGES FOR ROLE %I IN SCHEMA %I GRANT SELECT ON TABLES TO %I', creator, nspname, :'role') FROM creators, captured WHERE :'schemas' <> '' \gexec
DROP VIEW creators, captured;
\endif
COMMIT;
