groups:
  - name: scheduled-tasks
    rules:
      - alert: NightlyTaskHasNotSucceeded
        expr: |
          group by (job, task) (present_over_time(tasks_scheduled_last_success_seconds{task="Reports.Nightly"}[7d] offset 26h))
          unless
          max by (job, task) (max_over_time(tasks_scheduled_last_success_seconds[26h])) > time() - 26 * 3600
      - alert: NightlyTaskIsNotScheduled
        expr: absent_over_time(tasks_scheduled_last_success_seconds{task="Reports.Nightly"}[1h])
