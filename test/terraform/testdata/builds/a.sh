#!/bin/sh
echo "${PATH}"
