{% extends 'frame/frame.sql' %}
{% set extras = {'outlier_critical': 'detail'} %}
