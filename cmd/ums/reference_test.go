package main

import (
	"testing"

	"example.org/ums/cmd/internal/cli/clitest"
)

func TestReference(t *testing.T) { clitest.CheckReference(t, commands, "../../docs/ums.md") }
