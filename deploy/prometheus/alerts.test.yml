# promtool test rules deploy/prometheus/alerts.test.yml
# Each test names all that fires, so it also shows that no other alert does. Samples are a minute apart.
rule_files: [alerts.yml]

tests:
  - name: the database is down for more than a restart
    interval: 1m
    input_series:
      - &scheduler {series: 'up{job="scheduler"}', values: 1x90}
      - {series: 'observatory_database_up', values: 1x9 0x9 1x9}
    promql_expr_test:
      - {eval_time: 9m, expr: &firing 'count by (alertname, class) (ALERTS{alertstate="firing"})', exp_samples: []}
      - {eval_time: 13m, expr: *firing, exp_samples: []}
      - {eval_time: 16m, expr: *firing, exp_samples: [{labels: '{alertname="DatabaseDown"}', value: 1}]}
      - {eval_time: 21m, expr: *firing, exp_samples: []}

  - name: Redis is down for more than a restart
    interval: 1m
    input_series:
      - *scheduler
      - {series: 'observatory_redis_up', values: 1x9 0x9 1x9}
    promql_expr_test:
      - {eval_time: 9m, expr: *firing, exp_samples: []}
      - {eval_time: 13m, expr: *firing, exp_samples: []}
      - {eval_time: 16m, expr: *firing, exp_samples: [{labels: '{alertname="RedisDown"}', value: 1}]}
      - {eval_time: 21m, expr: *firing, exp_samples: []}

  - name: the last worker goes
    interval: 1m
    input_series:
      - *scheduler
      - {series: 'observatory_workers_alive', values: 1x9 0x9 1x9}
    promql_expr_test:
      - {eval_time: 9m, expr: *firing, exp_samples: []}
      - {eval_time: 13m, expr: *firing, exp_samples: []}
      - {eval_time: 16m, expr: *firing, exp_samples: [{labels: '{alertname="NoWorkers"}', value: 1}]}
      - {eval_time: 21m, expr: *firing, exp_samples: []}

  - name: no cycle has completed
    interval: 1m
    input_series:
      - *scheduler
      - {series: 'observatory_cycle_overdue', values: 0x9 1x9 0x9}
    promql_expr_test:
      - {eval_time: 9m, expr: *firing, exp_samples: []}
      - {eval_time: 13m, expr: *firing, exp_samples: []}
      - {eval_time: 16m, expr: *firing, exp_samples: [{labels: '{alertname="NoCompleteCycle"}', value: 1}]}
      - {eval_time: 21m, expr: *firing, exp_samples: []}

  - name: a cycle stalls
    interval: 1m
    input_series:
      - *scheduler
      - {series: 'observatory_cycle_stalled', values: 0x9 1x9 0x9}
    promql_expr_test:
      - {eval_time: 9m, expr: *firing, exp_samples: []}
      - {eval_time: 13m, expr: *firing, exp_samples: []}
      - {eval_time: 16m, expr: *firing, exp_samples: [{labels: '{alertname="CycleStalled"}', value: 1}]}
      - {eval_time: 21m, expr: *firing, exp_samples: []}

  - name: the scheduler stops answering
    interval: 1m
    input_series:
      - {series: 'up{job="scheduler"}', values: 1x9 0x9 1x9}
    promql_expr_test:
      - {eval_time: 13m, expr: *firing, exp_samples: []}
      - {eval_time: 16m, expr: *firing, exp_samples: [{labels: '{alertname="SchedulerDown"}', value: 1}]}
      - {eval_time: 21m, expr: *firing, exp_samples: []}

  - name: the scheduler is no longer a target
    interval: 1m
    input_series:
      - {series: 'up{job="scheduler"}', values: 1x9 stale}
    promql_expr_test:
      - {eval_time: 13m, expr: *firing, exp_samples: []}
      - {eval_time: 16m, expr: *firing, exp_samples: [{labels: '{alertname="SchedulerDown"}', value: 1}]}

  - name: a cycle is held, then resumed
    interval: 1m
    input_series:
      - *scheduler
      - {series: 'observatory_current_cycle_status{status="held"}', values: 0x9 1x9 0x9}
      - {series: 'observatory_current_cycle_status{status="running"}', values: 1x9 0x9 1x9}
    promql_expr_test:
      - {eval_time: 9m, expr: *firing, exp_samples: []}
      - {eval_time: 12m, expr: *firing, exp_samples: [{labels: '{alertname="CycleHeld"}', value: 1}]}
      - {eval_time: 21m, expr: *firing, exp_samples: []}

  - name: a worker's first scrape shows a breach, and then it dies
    interval: 1m
    input_series:
      - *scheduler
      - {series: 'observatory_politeness_breaches_total{instance="a"}', values: 0x90}
      - {series: 'observatory_politeness_breaches_total{instance="b"}', values: _x10 1 stale}
    promql_expr_test:
      - {eval_time: 9m, expr: *firing, exp_samples: []}
      - {eval_time: 10m, expr: *firing, exp_samples: [{labels: '{alertname="PolitenessBreach"}', value: 1}]}
      - {eval_time: 60m, expr: *firing, exp_samples: [{labels: '{alertname="PolitenessBreach"}', value: 1}]}
      - {eval_time: 75m, expr: *firing, exp_samples: []}

  - name: the census passes 45 days, then is renewed
    interval: 1m
    input_series:
      - *scheduler
      - {series: 'observatory_snapshot_timestamp_seconds', values: -3887400x19 0x9}
    promql_expr_test:
      - {eval_time: 9m, expr: *firing, exp_samples: []}
      - {eval_time: 11m, expr: *firing, exp_samples: [{labels: '{alertname="StaleCensus"}', value: 1}]}
      - {eval_time: 21m, expr: *firing, exp_samples: []}

  - name: a source goes stale
    interval: 1m
    input_series:
      - *scheduler
      - {series: 'observatory_stale_sources', values: 0x9 2x9 0x9}
    promql_expr_test:
      - {eval_time: 9m, expr: *firing, exp_samples: []}
      - {eval_time: 10m, expr: *firing, exp_samples: [{labels: '{alertname="StaleSource"}', value: 1}]}
      - {eval_time: 21m, expr: *firing, exp_samples: []}

  - name: the census cannot be imported
    interval: 1m
    input_series:
      - *scheduler
      - {series: 'observatory_census_refresh_failed', values: 0x9 1x9 0x9}
    promql_expr_test:
      - {eval_time: 9m, expr: *firing, exp_samples: []}
      - {eval_time: 10m, expr: *firing, exp_samples: [{labels: '{alertname="CensusRefreshFailed"}', value: 1}]}
      - {eval_time: 21m, expr: *firing, exp_samples: []}

  - name: the bot-filtered share goes from 3% to 10% of the URLs checked
    interval: 1m
    input_series:
      - *scheduler
      - {series: 'observatory_previous_cycle_urls{class="homepage", outcome="responded"}', values: 1940x5}
      - {series: 'observatory_previous_cycle_urls{class="homepage", outcome="bot_filtered"}', values: 60x5}
      - {series: 'observatory_cycle_urls{class="homepage", outcome="responded"}', values: 1800x5}
      - {series: 'observatory_cycle_urls{class="homepage", outcome="bot_filtered"}', values: 200x5}
      - {series: 'observatory_cycle_urls{class="homepage", outcome="not_checked"}', values: 9000x5}
    promql_expr_test:
      - {eval_time: 2m, expr: *firing, exp_samples: [{labels: '{alertname="BotFilteredJump", class="homepage"}', value: 1}]}

  - name: a rise of four points is no jump, however large the sample
    interval: 1m
    input_series:
      - *scheduler
      - {series: 'observatory_previous_cycle_urls{class="homepage", outcome="responded"}', values: 97000x5}
      - {series: 'observatory_previous_cycle_urls{class="homepage", outcome="bot_filtered"}', values: 3000x5}
      - {series: 'observatory_cycle_urls{class="homepage", outcome="responded"}', values: 93000x5}
      - {series: 'observatory_cycle_urls{class="homepage", outcome="bot_filtered"}', values: 7000x5}
    promql_expr_test:
      - {eval_time: 2m, expr: *firing, exp_samples: []}

  - name: a rise of ten points among 40 URLs is no jump
    interval: 1m
    input_series:
      - *scheduler
      - {series: 'observatory_previous_cycle_urls{class="homepage", outcome="responded"}', values: 39x5}
      - {series: 'observatory_previous_cycle_urls{class="homepage", outcome="bot_filtered"}', values: 1x5}
      - {series: 'observatory_cycle_urls{class="homepage", outcome="responded"}', values: 35x5}
      - {series: 'observatory_cycle_urls{class="homepage", outcome="bot_filtered"}', values: 5x5}
    promql_expr_test:
      - {eval_time: 2m, expr: *firing, exp_samples: []}

  - name: a fall is no jump
    interval: 1m
    input_series:
      - *scheduler
      - {series: 'observatory_previous_cycle_urls{class="homepage", outcome="responded"}', values: 1000x5}
      - {series: 'observatory_previous_cycle_urls{class="homepage", outcome="bot_filtered"}', values: 1000x5}
      - {series: 'observatory_cycle_urls{class="homepage", outcome="responded"}', values: 1940x5}
      - {series: 'observatory_cycle_urls{class="homepage", outcome="bot_filtered"}', values: 60x5}
    promql_expr_test:
      - {eval_time: 2m, expr: *firing, exp_samples: []}

  - name: a first cycle is no jump
    interval: 1m
    input_series:
      - *scheduler
      - {series: 'observatory_cycle_urls{class="homepage", outcome="responded"}', values: 1000x5}
      - {series: 'observatory_cycle_urls{class="homepage", outcome="bot_filtered"}', values: 1000x5}
    promql_expr_test:
      - {eval_time: 2m, expr: *firing, exp_samples: []}
