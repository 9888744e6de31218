{# A one-column method's normal range, for a call without groups. #}
{% extends method ~ '.sql' %}

{% block answer %}
normal_ranges AS (SELECT safe_low AS low, safe_high AS high FROM baselines WHERE can_judge)
SELECT * FROM normal_ranges
{% endblock %}
