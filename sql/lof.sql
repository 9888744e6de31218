{% extends 'frame/frame.sql' %}
