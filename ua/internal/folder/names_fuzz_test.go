package folder_test

import (
	"testing"

	"example.org/ums/internal/formattest"
	"example.org/ums/ua/internal/folder"
)

func FuzzName(f *testing.F) {
	formattest.FuzzText(f, folder.Parse, func(name string) string { return name }, false, " a/e\u0301 ", "a//b", "a\u202e")
}
