/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <systemd/sd-daemon.h>

#include "daemon/daemon.h"
#include "daemon/privilege.h"

enum {
	EXIT_USAGE = 2,
	CARRY_ON = -1
};

struct options {
	const char *config_path;
	bool user_mode, check_only;
};

static const char usage[] =
	"Usage: phased [OPTION]...\n\n"
	"Watch running programs, and publish their phase transitions on D-Bus.\n\n"
	"Options:\n"
	"      --user          serve the session bus, not the system bus\n"
	"      --config FILE   read this file and FILE.d/*.conf, not phased.conf\n"
	"      --check-config  read the configuration, name any fault, and exit\n"
	"      --journal       log to the journal, not to stderr\n"
	"  -h, --help          show this help\n"
	"      --version       show the version\n\n"
	"See phased(8), phased.conf(5) and phasectl(1).";

/* Returns an exit status, or CARRY_ON. */
static int parse_options(struct options *options, int argc, char **argv)
{
	static const struct option known[] = {
		{ "user", no_argument, NULL, 'u' },
		{ "config", required_argument, NULL, 'c' },
		{ "check-config", no_argument, NULL, 'k' },
		{ "journal", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'v' },
		{ 0 },
	};

	for (int word = optind; word < argc; word = optind) {
		switch (getopt_long(argc, argv, "+:h", known, NULL)) {
		case 'u':
			options->user_mode = true;
			break;
		case 'c':
			options->config_path = optarg;
			break;
		case 'k':
			options->check_only = true;
			break;
		case 'j':
			log_to_journal();
			break;
		case 'h':
			return puts(usage) < 0;
		case 'v':
			return puts("phased " PACKAGE_VERSION) < 0;
		case ':':
			log_event(LOG_ERR, "usage", "option %s needs a value", argv[word]);
			return EXIT_USAGE;
		default:
			log_event(LOG_ERR, "usage", "unknown option '%s'; see `phased --help`",
				  argv[word]);
			return EXIT_USAGE;
		}
	}
	return CARRY_ON;
}

static int reload(sd_event_source *source, const struct signalfd_siginfo *signal, void *userdata)
{
	struct daemon *daemon = userdata;
	struct phd_error error;
	struct config *config;

	sd_notify(false, "RELOADING=1");
	if (config_load(daemon->config_path, daemon->manager.user_mode, &config, &error) < 0) {
		log_event(LOG_ERR, "config", "keeping the old configuration: %s", error.message);
	} else {
		reconcile_reload(&daemon->reconciler, config);
		history_configure(&daemon->history);
		log_event(LOG_NOTICE, "config", "reloaded the configuration");
	}
	sd_notify(false, "READY=1");
	return 0;
}

static int make_loop(struct daemon *daemon, sd_event **loop, struct phd_error *error)
{
	int r = sd_event_new(loop);
	sigset_t handled;

	/* A log whose reader has gone is no reason to stop. */
	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&handled);
	sigaddset(&handled, SIGTERM);
	sigaddset(&handled, SIGINT);
	sigaddset(&handled, SIGHUP);
	sigprocmask(SIG_BLOCK, &handled, NULL);

	/* Without a handler, a signal ends the loop. */
	r = r < 0 ? r : sd_event_add_signal(*loop, NULL, SIGTERM, NULL, NULL);
	r = r < 0 ? r : sd_event_add_signal(*loop, NULL, SIGINT, NULL, NULL);
	r = r < 0 ? r : sd_event_add_signal(*loop, NULL, SIGHUP, reload, daemon);
	r = r < 0 ? r : sd_event_set_watchdog(*loop, true);
	return r < 0 ? phd_error_set(error, r, "cannot set up the event loop: %m") : 0;
}

/* Takes over `config`. Returns an exit status or a negative errno. */
static int serve(const struct options *options, struct config *config, struct phd_error *error)
{
	static struct daemon daemon;
	PHD_AUTO(sd_event_unref) sd_event *loop = NULL;
	int r = make_loop(&daemon, &loop, error) ?: privilege_confine(error);

	phd_raise_limits();
	daemon_init(&daemon, loop, options->user_mode, config);
	daemon.config_path = options->config_path;
	r = r ?: manager_check_sampling(&daemon.manager, error);
	r = r ?: connection_start(&daemon.connection, error);
	if (r >= 0) {
		r = sd_event_loop(loop);
		if (r < 0)
			phd_error_format(error, r, "the event loop failed: %m");
	}

	sd_notify(false, "STOPPING=1");
	daemon_release(&daemon);
	return r;
}

int main(int argc, char **argv)
{
	PHD_AUTO(config_free) struct config *config = NULL;
	struct options options = { 0 };
	int status = parse_options(&options, argc, argv);
	struct phd_error error;

	if (status != CARRY_ON)
		return status;

	status = config_load(options.config_path, options.user_mode, &config, &error);
	if (status >= 0 && !options.check_only)
		status = serve(&options, PHD_TAKE(config), &error);
	if (status >= 0)
		return status;

	log_event(LOG_ERR, "failed", "%s", error.message);
	return EXIT_FAILURE;
}
