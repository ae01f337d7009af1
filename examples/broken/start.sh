#!/bin/sh
touch /run/app-started
