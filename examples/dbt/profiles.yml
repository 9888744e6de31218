weather:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: weather.duckdb
      threads: 4
      plugins:
        - module: sql_outliers.frontends.dbt
