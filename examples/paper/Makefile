# Rebuilds article.pdf. It takes the learnopt of the checkout's .venv, or else the one on the PATH.
LEARNOPT ?= $(firstword $(wildcard ../../.venv/bin/learnopt) learnopt)
LATEX := pdflatex -interaction=nonstopmode -halt-on-error article.tex

.PHONY: article.pdf

# The second pass fills in the references.
article.pdf:
	$(LEARNOPT) study=paper file=paper.yaml out=results
	$(LATEX)
	$(LATEX)
