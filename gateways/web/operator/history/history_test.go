package history_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"example.org/ums/gateways/web/operator/history"
	"example.org/ums/internal/check"
)

func open(path string, now *history.Reading) *history.Book {
	return history.Open(path, func(context.Context) (history.Reading, error) { return *now, nil }, slog.New(slog.DiscardHandler))
}

func lastSlots(t *testing.T, book *history.Book, span history.Span, n int) (sent []int64) {
	for _, slot := range check.Must(book.Show(t.Context(), span, time.Now()))(t)[span.Slots-n:] {
		if sent = append(sent, slot.Sent); !slot.Known {
			sent[len(sent)-1] = -1
		}
	}
	return sent
}

func TestAStopIsAGapAndARestartNoSpike(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, day := filepath.Join(t.TempDir(), history.File), history.Spans[0]
		now := history.Reading{Sent: 700}
		ctx, stop := context.WithTimeout(t.Context(), day.Step+time.Minute)
		defer stop()
		open(path, &now).Run(ctx)

		time.Sleep(2 * day.Step)
		now = history.Reading{Sent: 3}
		book := open(path, &now)
		check.Same(t, "messages sent", lastSlots(t, book, day, 5), []int64{-1, 700, 0, -1, 3})
		check.Same(t, "at a second look", lastSlots(t, book, day, 1), []int64{3})
		check.OK(t, book.Sample(t.Context(), time.Now()))
		now.Sent = 1
		check.Same(t, "after the count has fallen", lastSlots(t, book, day, 1), []int64{4})
		check.Same(t, "by the month's slots", lastSlots(t, book, history.Spans[2], 2), []int64{-1, 704})
	})
}

func TestTheFileStaysSmallAndOldSlotsGo(t *testing.T) {
	path, month := filepath.Join(t.TempDir(), history.File), history.Spans[2]
	check.OK(t, os.WriteFile(path, []byte("damaged"), 0o600))
	var now history.Reading
	book, present := open(path, &now), time.Now()
	for back := 2 * month.Slots; back >= 30; back-- {
		now = history.Reading{Sent: now.Sent + 1e6, Received: now.Received + 1e6, Stored: 1 << 40}
		check.OK(t, book.Sample(t.Context(), present.Add(-time.Duration(back)*month.Step)))
	}
	if size := check.Must(os.Stat(path))(t).Size(); size > 8<<10 {
		t.Errorf("the file has %d bytes", size)
	}
	now = history.Reading{}
	for i, slot := range check.Must(open(path, &now).Show(t.Context(), month, present))(t) {
		check.Equal(t, "whether a slot is known", slot.Known, i < 30 || i == month.Slots-1)
	}
}
