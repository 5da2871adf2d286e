-- One row, through which the console steers the scheduler of `findwell serve`.
CREATE TABLE steering (
    is_paused INTEGER NOT NULL,
    has_news INTEGER NOT NULL         -- runs or settings have changed since the scheduler looked
);
INSERT INTO steering VALUES (0, 0);

-- How many URLs were visited in each of the last seconds in which a crawl ran.
CREATE TABLE pace (second INTEGER PRIMARY KEY, pages DOUBLE PRECISION NOT NULL);
