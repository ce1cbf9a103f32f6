#!/usr/bin/env bats
# The dashboard's queries and the alert rules, on a real Prometheus that scrapes `phasectl metrics`.

load live

# Both servers listen on the loopback interface, at ports that the kernel picks.
start_prometheus() {
	start python3 "$BATS_TEST_DIRNAME/prometheus.py" serve phased.prom >port
	eventually test -s port
	cat >prometheus.yml <<-END
		global: {scrape_interval: 500ms, evaluation_interval: 500ms}
		rule_files: ["$SOURCE/conf/alerts.yml"]
		scrape_configs: [{job_name: node, static_configs: [{targets: ["127.0.0.1:$(<port)"]}]}]
	END
	start prometheus --config.file=prometheus.yml --storage.tsdb.path=data \
		--web.listen-address=127.0.0.1:0 2>prometheus.log
	eventually grep 'msg="Listening on"' prometheus.log
	PORT=$(sed -nE 's/.*msg="Listening on" address=127.0.0.1:([0-9]+).*/\1/p' prometheus.log)
}

ask() {
	python3 "$BATS_TEST_DIRNAME/prometheus.py" "$1" "$PORT" "${@:2}" >answer
}

panels_show() {
	ask panels "$SOURCE/conf/dashboard.json" && holds answer "first | $1"
}

# alerts_are NAME...: every rule can be evaluated, and only these are pending or firing.
alerts_are() {
	ask alerts && holds answer "first | all(. != null) and
		(to_entries | map(select(.value != \"inactive\").key) | sort | join(\" \")) == \"$*\""
}

alert_is_on() {
	ask alerts && holds answer "first.$1 | IN(\"pending\", \"firing\")"
}

write_metrics() {
	phasectl --user metrics --functions --force --output phased.prom
}

is_scraped() {
	ask query "$1" && holds answer 'first | length > 0'
}

shows_work() {
	write_metrics && panels_show 'all(length > 0) and .["Hosts not reporting"][0].value == 0 and
		(.["Time by phase"] | any(.function == "divide" and .value > 0))'
}

shows_no_figures() {
	panels_show '.["Hosts not reporting"][0].value == 1 and
		(del(.instance, .rule, .["Hosts not reporting", "Age of the figures"]) | all(length == 0))'
}

@test "every panel shows a live host, and neither panels nor alerts take stale figures for live" {
	printf '[rule ours]\nexecutable = %s\n' "$WORK/ruled" >phased.conf
	cp "$(command -v puppet)" ruled
	start_daemon --config phased.conf
	write_metrics
	start_prometheus
	eventually is_scraped phased_up
	eventually alerts_are

	PUPPET=$WORK/ruled start_puppet one
	tell one divide
	eventually shows_work
	eventually alert_is_on PhasedNewPhase
	tell one sleep

	# The file as it would be an hour after the last run
	sed -i "s/^\(phased_last_update_timestamp_seconds\) .*/\1 $((EPOCHSECONDS - 3600))/" phased.prom
	eventually shows_no_figures
	eventually alert_is_on PhasedMetricsStale

	stop_daemon
	fails write_metrics
	eventually alert_is_on PhasedDown
	eventually shows_no_figures

	rm phased.prom
	eventually alert_is_on PhasedMetricsGone
	eventually shows_no_figures
}

@test "blocked time and lost samples raise their alerts once they have lasted" {
	cat >cases.yml <<-END
		rule_files: ["$SOURCE/conf/alerts.yml"]
		tests:
		  - interval: 1m
		    input_series:
		      - {series: 'phased_class_seconds_total{rule="bad",class="blocked"}', values: 0+12x20}
		      - {series: 'phased_class_seconds_total{rule="bad",class="compute"}', values: 0+48x20}
		      - {series: 'phased_class_seconds_total{rule="good",class="blocked"}', values: 0+1x20}
		      - {series: 'phased_class_seconds_total{rule="good",class="idle"}', values: 0+59x20}
		      - {series: 'phased_lost_samples_total{rule="bad"}', values: 0+10x20}
		      - {series: 'phased_samples_total{rule="bad"}', values: 0+90x20}
		      - {series: 'phased_lost_samples_total{rule="good"}', values: 0+0x20}
		      - {series: 'phased_samples_total{rule="good"}', values: 0+0x20}
		    promql_expr_test:
		      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 3m, exp_samples: []}
		      - expr: count by (rule) (ALERTS{alertstate="firing"})
		        eval_time: 15m
		        exp_samples: [{labels: '{rule="bad"}', value: 2}]
	END
	promtool test rules cases.yml
}
