package sim_test

import (
	"testing"

	"example.org/ums/ta/directory"
	"example.org/ums/ta/directory/sim"
	"example.org/ums/ta/directory/storagetest"
)

func TestMemoryIsAStorage(t *testing.T) {
	storagetest.Run(t, func(*testing.T) directory.Storage { return &sim.Memory{} })
}
