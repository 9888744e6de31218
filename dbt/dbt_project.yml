name: sql_outliers
version: "0.1.0"
config-version: 2
