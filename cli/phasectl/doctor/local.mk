phasectl_SOURCES += \
	cli/phasectl/doctor/check-events.c \
	cli/phasectl/doctor/check-limits.c \
	cli/phasectl/doctor/check-sampling.c \
	cli/phasectl/doctor/check-service.c \
	cli/phasectl/doctor/describe-machine.c \
	cli/phasectl/doctor/doctor.h \
	cli/phasectl/doctor/known-loops.c \
	cli/phasectl/doctor/known-loops.h \
	cli/phasectl/doctor/sample-loops.c \
	cli/phasectl/doctor/sample-loops.h \
	cli/phasectl/doctor/self-test.c \
	cli/phasectl/doctor/verb.c

TESTS += tests/programs/doctor.bats
