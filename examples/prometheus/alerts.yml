groups:
  - name: scheduled-tasks
    rules:
      - alert: ScheduledTaskIsOverdue
        expr: |
          max by (job, task) (tasks_scheduled_overdue_seconds > tasks_scheduled_overdue_after_seconds)
          or (
            group by (job) (present_over_time(tasks_scheduled_alerting[7d]))
            unless group by (job) (present_over_time(tasks_scheduled_alerting[10m]))
          )
        annotations:
          summary: '{{ $labels.job }}: {{ with $labels.task }}{{ . }} is overdue{{ else }}no replica is running its tasks{{ end }}'
