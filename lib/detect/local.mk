lib_libcore_a_SOURCES += lib/detect/detector.c lib/detect/detector.h

# The working-set detector

# The wavelet detectors

# The chunk detector

# End of the detectors
