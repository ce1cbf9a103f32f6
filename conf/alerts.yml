# Prometheus alert rules for the figures of phasectl-metrics(1). Copy the file to change a threshold.
groups:
  - name: phased
    rules:
      - alert: PhasedDown
        expr: phased_up == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: phased does not answer on {{ $labels.instance }}
          description: No phases are found, and no hooks run. See `systemctl status phased`.

      - alert: PhasedMetricsStale
        expr: time() - phased_last_update_timestamp_seconds > 120
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: phased's metrics on {{ $labels.instance }} are {{ $value | humanizeDuration }} old
          description: See `systemctl status phased-metrics.timer phased-metrics.service`.

      - alert: PhasedMetricsGone
        expr: last_over_time(phased_up[1d]) unless phased_up
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: phased's metrics no longer come from {{ $labels.instance }}
          description: phased-metrics.timer or node_exporter has stopped.

      - alert: PhasedNewPhase
        expr: increase(phased_new_phases_total{rule!=""}[10m]) > 0
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.rule }} on {{ $labels.instance }} has done work never seen before"
          description: That is to be expected of a new build. `phasectl history` shows the work.

      - alert: PhasedBlocked
        expr: |
          sum without (class) (rate(phased_class_seconds_total{rule!="", class="blocked"}[5m]))
          / (sum without (class) (rate(phased_class_seconds_total{rule!=""}[5m])) > 0) > 0.1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.rule }} on {{ $labels.instance }} is blocked {{ $value | humanizePercentage }} of the time"
          description: It stops in the middle of its work. `phasectl history` shows when.

      - alert: PhasedLosingSamples
        expr: |
          rate(phased_lost_samples_total[5m])
          / (rate(phased_lost_samples_total[5m]) + rate(phased_samples_total[5m]) > 0) > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: phased on {{ $labels.instance }} loses {{ $value | humanizePercentage }} of its samples
          description: The daemon does not keep up. Lower the rule's rate, or give the daemon more CPU time.
