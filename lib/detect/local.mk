lib_libcore_a_SOURCES += lib/detect/detector.c lib/detect/detector.h

# The working-set detector
lib_libcore_a_SOURCES += lib/detect/census.c lib/detect/census.h lib/detect/working-set.c

# The wavelet detectors

# The chunk detector

# End of the detectors
