CREATE TABLE customers(id INTEGER PRIMARY KEY, name VARCHAR, town VARCHAR);
INSERT INTO customers VALUES (1, 'Elm Cafe', 'Ghent'), (2, 'Oak Books', 'Ghent'), (3, 'Ash Tools', 'Liege');
CREATE TABLE orders AS SELECT i::INTEGER AS id, (i % 3 + 1)::INTEGER AS customer, DATE '2025-01-01' + i::INTEGER // 5 AS day,
    (i % 50 + 10)::INTEGER AS eur FROM range(1, 1501) t(i);
