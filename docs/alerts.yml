# Example rules for Prometheus. Name this file under rule_files, and call the job "ums".
groups:
  - name: ums
    rules:
      - alert: UmsDown
        expr: up{job="ums"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer. Senders keep their mail for some days."

      - alert: UmsTakesNoMail
        expr: ums_ready == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} takes no mail. Its /readyz says why."

      - alert: UmsDiskFilling
        expr: >-
          ums_disk_free_bytes < 4 * ums_disk_headroom_bytes
          or predict_linear(ums_disk_free_bytes[6h], 86400) < ums_disk_headroom_bytes
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The disk of {{ $labels.instance }} is nearly full, or will be within a day."

      - alert: UmsSlowCommits
        expr: histogram_quantile(0.99, rate(ums_commit_duration_seconds_bucket[10m])) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Commits at {{ $labels.instance }} take over a second. Check its disk."

      - alert: UmsPeerBehind
        expr: ums_peer_lag_seconds{peer!~"\\(.*"} > 3600
        labels: {severity: warning}
        annotations:
          summary: "Mail for {{ $labels.peer }} has waited {{ $value | humanizeDuration }}. See `umsd queue`."

      - alert: UmsMailAboutToBounce
        expr: ums_queue_oldest_seconds > 3 * 86400
        labels: {severity: warning}
        annotations:
          summary: "Mail at {{ $labels.instance }} has waited {{ $value | humanizeDuration }}, and bounces after five days. See `umsd queue`."

      - alert: UmsQueueLong
        expr: ums_queue_messages > 1000
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} deliveries wait at {{ $labels.instance }}. See `umsd queue`."

      - alert: UmsManyBounces
        expr: increase(ums_messages_total{step="bounced"}[1h]) > 100
        labels: {severity: warning}
        annotations:
          summary: "Much mail from {{ $labels.instance }} bounces. A password may be stolen, or the server on a block list."

      - alert: UmsCertificateEnding
        expr: ums_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The certificate of {{ $labels.instance }} ends within two weeks, or was never issued."

      - alert: UmsBackupOld
        expr: time() - ums_last_backup_timestamp_seconds > 36 * 3600
        for: 1h
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has finished no backup for 36 hours. Run `umsd backup`."

      - alert: UmsUsersNearQuota
        expr: ums_users_near_quota > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $value }} accounts at {{ $labels.instance }} are nearly full. See `umsd user ls`."

      - alert: UmsSettingsRefused
        expr: ums_reload_successful == 0
        labels: {severity: warning}
        annotations:
          summary: "The settings of {{ $labels.instance }} have a mistake, so it would not start again. Its log has the line."

      - alert: UmsErrors
        expr: increase(ums_log_errors_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has logged errors."
