# make test-zarr       OME-Zarr to and from zarr-python and ome-zarr-py, which it installs in the
#                      virtual environment of test-clients
.PHONY: test-zarr

$(CLIENTS_VENV)/ready-for-zarr: tests/zarr/requirements.txt $(CLIENTS_VENV)/ready
	$(@D)/bin/pip install --quiet --no-deps --no-compile -r $<
	touch $@

test-zarr: all $(CLIENTS_VENV)/ready-for-zarr
	$(TESTING) PATH=$(abspath $(BUILD))/bin:$$PATH PYTHONPYCACHEPREFIX=$(abspath $(BUILD))/pycache \
	    $(CLIENTS_VENV)/bin/pytest -q -p no:cacheprovider tests/zarr
