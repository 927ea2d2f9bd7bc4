package backup_test

import (
	"testing"
	"time"

	"example.org/ums/ta/backup"
)

func TestLastIsWhatWasRecorded(t *testing.T) {
	dir := t.TempDir()
	if last, err := backup.Last(dir); err != nil || !last.IsZero() {
		t.Fatalf("before any backup: %v, %v", last, err)
	}
	taken := time.Unix(1_800_000_000, 0)
	if err := backup.Record(dir, taken); err != nil {
		t.Fatal(err)
	}
	if last, err := backup.Last(dir); err != nil || !last.Equal(taken) {
		t.Fatalf("got %v, %v; want %v", last, err, taken)
	}
}
