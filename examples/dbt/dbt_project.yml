name: weather
version: "1.0.0"
config-version: 2
profile: weather
flags:
  send_anonymous_usage_stats: false
vars:
  weather_file: ../../fixtures/weather.parquet
