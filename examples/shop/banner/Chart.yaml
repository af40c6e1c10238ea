apiVersion: v2
name: banner
description: Serves one line of text
version: 1.0.0
