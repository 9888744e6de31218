models:
  - name: pressures
    columns:
      - name: pressure
        data_tests:
          - sql_outliers.no_outliers:
              name: pressures_are_normal
              arguments: {method: mad, group_by: origin, threshold: 6}
    data_tests:
      - sql_outliers.no_drift:
          name: the_last_day_is_like_the_others
          arguments: {batch_by: day}

  - name: spoilt_pressures
    data_tests:
      - sql_outliers.no_outliers:
          name: the_planted_error_is_caught
          arguments: {method: mad, columns: [pressure], reference: ref('pressures'), threshold: 6}
          config: {store_failures: true}
