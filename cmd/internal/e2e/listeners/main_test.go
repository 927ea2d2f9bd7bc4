package listeners

import (
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
