-- The files of this folder run in order of name, whenever they differ from those that
-- are installed. This one clears away the last set, whatever that had in it. That fails the calls
-- that are running, so it and 1_rows.sql are left out while the format and the types stay the same.
--
-- Nodes of one format share the functions, so their arguments and results change only with the format.
DO $$
DECLARE
    name text;
BEGIN
    FOR name IN
        SELECT oid::regprocedure FROM pg_proc
        WHERE pronamespace = to_regnamespace(quote_ident(current_schema)) AND proname LIKE 'allot\_%' AND prorettype <> 'trigger'::regtype
    LOOP
        EXECUTE 'DROP FUNCTION ' || name;
    END LOOP;
    FOR name IN
        SELECT reltype::regtype FROM pg_class
        WHERE relnamespace = to_regnamespace(quote_ident(current_schema)) AND relname LIKE 'allot\_%' AND relkind = 'c'
    LOOP
        EXECUTE 'DROP TYPE ' || name;
    END LOOP;
END $$;
