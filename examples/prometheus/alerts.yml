groups:
  - name: scheduled-tasks
    rules:
      - alert: ScheduledTaskIsOverdue
        # A dot in a pattern matches both the dots and the underscores that exporters write.
        expr: |
          max by (job, namespace, app, app_kubernetes_io_name, task) (
            {__name__=~"tasks.scheduled.overdue(.seconds)?"} > {__name__=~"tasks.scheduled.overdue_after(.seconds)?"}
          ) or (
            group by (job, namespace, app, app_kubernetes_io_name, service) (last_over_time({__name__=~"tasks.scheduled.alerting", service!=""}[7d]))
            unless
            group by (job, namespace, app, app_kubernetes_io_name, service) (last_over_time({__name__=~"tasks.scheduled.alerting"}[10m]))
          )
        annotations:
          summary: '{{ $labels.job }}: {{ with $labels.task }}{{ . }} is overdue{{ else }}no replica{{ with $labels.service }} of {{ . }}{{ end }} is running its tasks{{ end }}'
