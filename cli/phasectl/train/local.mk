phasectl_SOURCES += \
	cli/phasectl/train/phase-names.c cli/phasectl/train/phase-names.h \
	cli/phasectl/train/summary.c cli/phasectl/train/summary.h \
	cli/phasectl/train/verb.c
phasectl_LDADD += lib/libtrain.a $(score_libraries)
man_MANS += man/phasectl-train.1 man/phased-model.5
