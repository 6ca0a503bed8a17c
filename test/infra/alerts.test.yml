rule_files: [../../infra/prometheus/alerts.yml]
evaluation_interval: 1m

tests:
  - name: one API of two may be away, but not both
    interval: 1m
    input_series:
      - { series: 'up{job="outbox", instance="a"}', values: 0x20 }
      - { series: 'up{job="outbox", instance="b"}', values: 1x9 0x10 }
    alert_rule_test:
      - { alertname: OutboxUnreadable, eval_time: 11m }
      - alertname: OutboxUnreadable
        eval_time: 12m
        exp_alerts: &unreadable
          - exp_labels: { job: outbox, severity: critical }
            exp_annotations:
              summary: The outbox's health is unknown
              description: No API answers /metrics. Check the API, its database, and the scraper's token.

  - name: a job that is not scraped at all is not healthy
    interval: 1m
    alert_rule_test:
      - { alertname: OutboxUnreadable, eval_time: 2m, exp_alerts: *unreadable }

  - name: a silent watchdog has an alert of its own
    interval: 1m
    input_series:
      - { series: 'outbox_check{check="watchdog", status="ok"}', values: 1x9 stale }
      - { series: 'outbox_check{check="watchdog", status="unknown"}', values: _x10 1x10 }
    alert_rule_test:
      - { alertname: OutboxAlarmsLost, eval_time: 11m }
      - alertname: OutboxAlarmsLost
        eval_time: 12m
        exp_alerts:
          - exp_labels: { check: watchdog, severity: critical }
            exp_annotations:
              summary: No watchdog is watching, or its alarms reach nobody
              description: "Read its log, then: outbox watchdog --test"
      - { alertname: OutboxCheckFailing, eval_time: 20m }

  - name: unknown and failing count as one stretch, and a pause gets an hour
    interval: 1m
    input_series:
      - { series: 'outbox_check{check="api", status="ok"}', values: 1x60 }
      - { series: 'outbox_check{check="account:email/default", status="unknown"}', values: 1x2 stale }
      - { series: 'outbox_check{check="account:email/default", status="failing"}', values: _x3 1x57 }
      - { series: 'outbox_check{check="pause:all", status="failing"}', values: 1x60 }
    alert_rule_test:
      - { alertname: OutboxCheckFailing, eval_time: 4m }
      - alertname: OutboxCheckFailing
        eval_time: 5m
        exp_alerts:
          - exp_labels: { check: "account:email/default", severity: warning }
            exp_annotations:
              summary: The check account:email/default does not pass
              description: "For the cause and the next step: outbox status"
      - { alertname: OutboxLeftPaused, eval_time: 59m }
      - alertname: OutboxLeftPaused
        eval_time: 60m
        exp_alerts:
          - exp_labels: { check: "pause:all", severity: warning }
            exp_annotations:
              summary: pause:all has lasted an hour
              description: "Drafts queue, and will expire. To lift it: outbox resume"

  - name: a message that stays due
    interval: 1m
    input_series:
      - { series: outbox_oldest_due_seconds, values: 0+60x30 }
    alert_rule_test:
      - { alertname: OutboxBacklog, eval_time: 20m }
      - alertname: OutboxBacklog
        eval_time: 21m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: A message has been due for 21m 0s
              description: "Look for a pause, a resting account or a low rate limit: outbox status"

  - name: failures count by share and by number, and two APIs do not double them
    interval: 1m
    input_series:
      - { series: 'outbox_sent_total{account="email/busy", instance="a"}', values: 0+100x70 }
      - { series: 'outbox_failed_total{account="email/busy", state="dead", instance="a"}', values: 0+1x70 }
      - { series: 'outbox_sent_total{account="email/quiet", instance="a"}', values: 0x70 }
      - { series: 'outbox_failed_total{account="email/quiet", state="dead", instance="a"}', values: 0x30 3x40 }
      - { series: 'outbox_failed_total{account="email/quiet", state="dead", instance="b"}', values: 0x30 3x40 }
      - { series: 'outbox_sent_total{account="sms/default", instance="a"}', values: 0x70 }
      - { series: 'outbox_failed_total{account="sms/default", state="dead", instance="a"}', values: 0x30 3x40 }
      - { series: 'outbox_failed_total{account="sms/default", state="bounced", instance="a"}', values: 0x30 3x40 }
    alert_rule_test:
      - alertname: OutboxManyFailures
        eval_time: 70m
        exp_alerts:
          - exp_labels: { account: sms/default, severity: warning }
            exp_annotations:
              summary: sms/default had more than one failure for every ten sends in the last hour
              description: "For the causes: outbox list --review"
