# make install-python  the module clpix_b3d, into PYTHON_DIR; pip install . is the other way
# make test-clients    the module, the HDF5 filter and the recipes, with the real clients, which it
#                      installs in a virtual environment; needs python3-venv and hdf5-tools

# The folder below PREFIX where Python looks, or else the one that is usual on Debian.
PYTHON_DIR ?= $(firstword $(filter $(PREFIX)/lib/% $(PREFIX)/lib64/%,$(shell $(PYTHON) -c \
    'import site; print(*site.getsitepackages(), site.getusersitepackages())' 2>/dev/null)) \
    $(PREFIX)/lib/python3/dist-packages)

MODULE       = $(DESTDIR)$(PYTHON_DIR)/clpix_b3d
DISTRIBUTION = $(MODULE)-$(VERSION).dist-info

.PHONY: python-libraries install-python uninstall-python test-clients

# For the wheel.
python-libraries: libb3d hdf5-plugin
	install -Dst $(BUILD)/python $(LIBB3D_SHARED) $(HDF5_PLUGIN)

# Zarr and numcodecs find their codecs through the distribution's entry points.
install: install-python
install-python: install-libb3d install-hdf5 uninstall-python
	install -Dm644 -t "$(MODULE)" $(wildcard $(addprefix b3d-compress/python/clpix_b3d/,*.py py.typed))
	ln -sr "$(DESTDIR)$(LIBDIR)/$(notdir $(LIBB3D_SHARED))" \
	    "$(DESTDIR)$(HDF5_PLUGIN_DIR)/$(notdir $(HDF5_PLUGIN))" "$(MODULE)"
	printf 'Metadata-Version: 2.1\nName: clpix-b3d\nVersion: $(VERSION)\n' | \
	    install -Dm644 /dev/stdin "$(DISTRIBUTION)/METADATA"
	sed -n '/^\[project.entry-points/,/^$$/{s/project.entry-points.//; s/"//g; p}' pyproject.toml | \
	    install -m644 /dev/stdin "$(DISTRIBUTION)/entry_points.txt"

uninstall: uninstall-python
uninstall-python:
	rm -rf "$(MODULE)" "$(MODULE)"-*.dist-info

CLIENTS_VENV := $(BUILD)/clients-venv

$(CLIENTS_VENV)/ready: tests/clients/requirements.txt
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet -r $<
	touch $@

# The wheel is made from the source distribution, so this tries both.
test-clients: test-programs $(CLIENTS_VENV)/ready
	rm -rf $(BUILD)/wheel
	env -u MAKEFLAGS $(CLIENTS_VENV)/bin/python -m build --no-isolation -o $(BUILD)/wheel . >/dev/null
	$(CLIENTS_VENV)/bin/pip install --quiet --force-reinstall --no-deps $(BUILD)/wheel/*.whl
	$(CLIENTS_VENV)/bin/mypy --strict --ignore-missing-imports --cache-dir $(BUILD)/mypy \
	    b3d-compress/python tests/clients
	$(TESTING) PATH=$(abspath $(CLIENTS_VENV))/bin:$$PATH $(BATS) tests/clients
