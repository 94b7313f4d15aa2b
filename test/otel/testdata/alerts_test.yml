# One sample an hour from Unix time 0. "VxN" is N+1 samples of V, and "_xN" is N
# missing ones. The nights are at 2h (7200), 26h (93600) and 50h (180000).
rule_files: [../../../examples/prometheus/alerts.yml]
evaluation_interval: 1h
tests:
  - name: it succeeds every night
    interval: 1h
    input_series:
      - series: 'tasks_scheduled_last_success_seconds{job="app", instance="a", task="Reports.Nightly"}'
        values: 0x1 7200x23 93600x23 180000x23
    alert_rule_test:
      - {eval_time: 1h, alertname: NightlyTaskHasNotSucceeded, exp_alerts: []}
      - {eval_time: 27h, alertname: NightlyTaskHasNotSucceeded, exp_alerts: []}
      - {eval_time: 49h, alertname: NightlyTaskHasNotSucceeded, exp_alerts: []}
      - {eval_time: 73h, alertname: NightlyTaskHasNotSucceeded, exp_alerts: []}
      - {eval_time: 73h, alertname: NightlyTaskIsNotScheduled, exp_alerts: []}

  - name: it misses a night and recovers
    interval: 1h
    input_series:
      - series: 'tasks_scheduled_last_success_seconds{job="app", instance="a", task="Reports.Nightly"}'
        values: 0x1 7200x47 180000x23
    alert_rule_test:
      - {eval_time: 27h, alertname: NightlyTaskHasNotSucceeded, exp_alerts: []}
      - {eval_time: 29h, alertname: NightlyTaskHasNotSucceeded, exp_alerts: [exp_labels: {job: app, task: Reports.Nightly}]}
      - {eval_time: 49h, alertname: NightlyTaskHasNotSucceeded, exp_alerts: [exp_labels: {job: app, task: Reports.Nightly}]}
      - {eval_time: 50h, alertname: NightlyTaskHasNotSucceeded, exp_alerts: []}

  - name: it has never succeeded
    interval: 1h
    input_series:
      - series: 'tasks_scheduled_last_success_seconds{job="app", instance="a", task="Reports.Nightly"}'
        values: 0x240
    alert_rule_test:
      - {eval_time: 25h, alertname: NightlyTaskHasNotSucceeded, exp_alerts: []}
      - {eval_time: 27h, alertname: NightlyTaskHasNotSucceeded, exp_alerts: [exp_labels: {job: app, task: Reports.Nightly}]}
      - {eval_time: 240h, alertname: NightlyTaskHasNotSucceeded, exp_alerts: [exp_labels: {job: app, task: Reports.Nightly}]}

  - name: restarts do not put off the alert for one that has never succeeded
    interval: 1h
    input_series:
      - series: 'tasks_scheduled_last_success_seconds{job="app", instance="a", task="Reports.Nightly"}'
        values: 0x9
      - series: 'tasks_scheduled_last_success_seconds{job="app", instance="b", task="Reports.Nightly"}'
        values: _x10 0x9
      - series: 'tasks_scheduled_last_success_seconds{job="app", instance="c", task="Reports.Nightly"}'
        values: _x20 0x9
    alert_rule_test:
      - {eval_time: 25h, alertname: NightlyTaskHasNotSucceeded, exp_alerts: []}
      - {eval_time: 27h, alertname: NightlyTaskHasNotSucceeded, exp_alerts: [exp_labels: {job: app, task: Reports.Nightly}]}

  - name: a restart forgets the success, and the alert does not
    interval: 1h
    input_series:
      - series: 'tasks_scheduled_last_success_seconds{job="app", instance="a", task="Reports.Nightly"}'
        values: 0x1 7200x23 93600x3
      - series: 'tasks_scheduled_last_success_seconds{job="app", instance="b", task="Reports.Nightly"}'
        values: _x30 0x30
    alert_rule_test:
      - {eval_time: 31h, alertname: NightlyTaskHasNotSucceeded, exp_alerts: []}
      - {eval_time: 51h, alertname: NightlyTaskHasNotSucceeded, exp_alerts: []}
      - {eval_time: 53h, alertname: NightlyTaskHasNotSucceeded, exp_alerts: [exp_labels: {job: app, task: Reports.Nightly}]}

  - name: a restart in place
    interval: 1h
    input_series:
      - series: 'tasks_scheduled_last_success_seconds{job="app", instance="a", task="Reports.Nightly"}'
        values: 0x1 7200x23 93600x3 0x30
    alert_rule_test:
      - {eval_time: 31h, alertname: NightlyTaskHasNotSucceeded, exp_alerts: []}
      - {eval_time: 51h, alertname: NightlyTaskHasNotSucceeded, exp_alerts: []}
      - {eval_time: 53h, alertname: NightlyTaskHasNotSucceeded, exp_alerts: [exp_labels: {job: app, task: Reports.Nightly}]}

  - name: replicas take turns, and one never runs it
    interval: 1h
    input_series:
      - series: 'tasks_scheduled_last_success_seconds{job="app", instance="a", task="Reports.Nightly"}'
        values: 0x1 7200x47 180000x23
      - series: 'tasks_scheduled_last_success_seconds{job="app", instance="b", task="Reports.Nightly"}'
        values: 0x25 93600x47
      - series: 'tasks_scheduled_last_success_seconds{job="app", instance="c", task="Reports.Nightly"}'
        values: 0x73
    alert_rule_test:
      - {eval_time: 29h, alertname: NightlyTaskHasNotSucceeded, exp_alerts: []}
      - {eval_time: 49h, alertname: NightlyTaskHasNotSucceeded, exp_alerts: []}
      - {eval_time: 73h, alertname: NightlyTaskHasNotSucceeded, exp_alerts: []}

  - name: the application is gone
    interval: 1h
    input_series:
      - series: 'tasks_scheduled_last_success_seconds{job="app", instance="a", task="Reports.Nightly"}'
        values: 0x1 7200x3
    alert_rule_test:
      - {eval_time: 5h, alertname: NightlyTaskIsNotScheduled, exp_alerts: []}
      - {eval_time: 7h, alertname: NightlyTaskIsNotScheduled, exp_alerts: [exp_labels: {task: Reports.Nightly}]}
      - {eval_time: 27h, alertname: NightlyTaskHasNotSucceeded, exp_alerts: []}
      - {eval_time: 29h, alertname: NightlyTaskHasNotSucceeded, exp_alerts: [exp_labels: {job: app, task: Reports.Nightly}]}
      - {eval_time: 100h, alertname: NightlyTaskHasNotSucceeded, exp_alerts: [exp_labels: {job: app, task: Reports.Nightly}]}
