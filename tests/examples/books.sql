CREATE TABLE books AS FROM (VALUES
    (1, 'Elm', 'crime', 10, '980', 350::DOUBLE), (2, 'Oak', 'crime', 20, '1200', 'NaN'),
    (3, 'Ash', 'poems', 30, '75', 410), (4, 'Yew', 'poems', 40, '310', 200), (5, 'Fir', NULL, 50, '420', 280)
) t(book_id, title, genre, price, pages, weight);
CREATE TABLE loans AS FROM (VALUES
    (10, 1, 'open', 4, 0.0004, TIMESTAMP '2025-06-01 08:00', TIMESTAMP '2025-06-01 08:20'),
    (11, 1, 'Open', 7, 0.0003, '2025-06-30 09:00', '2025-06-30 11:05'),
    (12, 2, 'closed', 4, 0.0012, '2025-06-30 22:40', '2025-06-30 22:50'),
    (13, NULL, 'open', 2, 0.5, '2025-07-01 06:00', '2025-07-01 06:10')
) t(loan, book, state, km, fee, lent, returned);
COPY (SELECT unnest(['2025-03-03 09:00:00-08:00', '2025-03-03 18:30:00-08:00']) AS sold) TO 'tills.csv';
CREATE TABLE rates AS FROM (VALUES (1, 2024, 2), (1, 2025, 3), (2, 2024, 5), (2, 2025, 6)) t(book, year, rate);
CREATE TABLE readers AS FROM (VALUES (1, 'Ana'), (2, 'Ben'), (3, 'Ana'), (4, 'Cem'), (5, 'Dia')) t(reader_id, reader);
CREATE TABLE visits AS FROM (VALUES (21, 1), (22, 1), (23, 3), (24, 2), (25, 9)) t(visit, reader_id);
COPY (SELECT 2026 AS year, 1 AS book) TO 'late.csv';
