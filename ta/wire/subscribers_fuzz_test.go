package wire_test

import (
	"testing"

	"example.org/ums/internal/formattest"
	"example.org/ums/ta/wire"
)

func FuzzSubscriber(f *testing.F) {
	formattest.FuzzText(f, wire.ParseSubscriber, func(address string) string { return address }, false, " Carol+a@Bücher.example ", "a@b@c")
}
