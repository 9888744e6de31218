SELECT origin, time_hour, make_date(year, month, day) AS day, pressure
FROM '{{ var("weather_file") }}'
WHERE time_hour < '2013-12-30 05:00' -- The data ends partway through that day.
