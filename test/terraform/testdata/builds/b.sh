#!/bin/sh
echo 안녕
