create unique index on credit_notes (event);
