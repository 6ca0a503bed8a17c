# Every API of one outbox reports the same figures, so the rules drop `instance`.
groups:
  # What the watchdog cannot tell you itself.
  - name: outbox-oversight
    rules:
      - alert: OutboxUnreadable
        expr: max without (instance) (up{job="outbox"}) == 0 or absent(up{job="outbox"})
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: The outbox's health is unknown
          description: No API answers /metrics. Check the API, its database, and the scraper's token.

      - alert: OutboxAlarmsLost
        expr: max without (instance, status) (outbox_check{check="watchdog", status!="ok"})
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No watchdog is watching, or its alarms reach nobody
          description: "Read its log, then: outbox watchdog --test"

  # The watchdog's own findings. Leave this group out if Discord is enough.
  - name: outbox-checks
    rules:
      - alert: OutboxCheckFailing
        expr: max without (instance, status) (outbox_check{check!~"watchdog|pause:.*", status!="ok"})
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The check {{ $labels.check }} does not pass
          description: "For the cause and the next step: outbox status"

      - alert: OutboxLeftPaused
        expr: max without (instance, status) (outbox_check{check=~"pause:.*"})
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.check }} has lasted an hour"
          description: "Drafts queue, and will expire. To lift it: outbox resume"

  # Trends. Fit the figures to your traffic.
  - name: outbox-traffic
    rules:
      - alert: OutboxBacklog
        expr: max without (instance) (outbox_oldest_due_seconds) > 900
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A message has been due for {{ $value | humanizeDuration }}
          description: "Look for a pause, a resting account or a low rate limit: outbox status"

      - record: account:outbox_failed:increase1h
        expr: sum without (state) (max without (instance) (increase(outbox_failed_total[1h])))

      - record: account:outbox_sent:increase1h
        expr: max without (instance) (increase(outbox_sent_total[1h]))

      - alert: OutboxManyFailures
        expr: >-
          account:outbox_failed:increase1h >= 5
          and account:outbox_failed:increase1h > 0.1 * account:outbox_sent:increase1h
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.account }} had more than one failure for every ten sends in the last hour"
          description: "For the causes: outbox list --review"
