"""Hand the version and the requirements in settings.ini to setuptools."""

from configparser import ConfigParser

from setuptools import setup

settings = ConfigParser(default_section="")
settings.read("settings.ini", encoding="utf-8")

setup(
    version=settings["DEFAULT"]["version"],
    install_requires=settings["DEFAULT"]["requirements"].split(),
    extras_require={name: packages.split() for name, packages in settings["extras"].items()},
)
