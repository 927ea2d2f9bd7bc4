package sheet

import (
	"strings"
	"testing"

	"example.org/ums/internal/check"
)

func TestChangeLeavesTheRestAsItWas(t *testing.T) {
	set, unset := Setting{"cluster", "listen", ":1"}, Setting{"cluster", "listen", nil}
	for _, c := range []struct {
		setting       Setting
		before, after string
	}{
		{set, "listen = ':2' # mine", "listen = ':2' # mine\n\n[cluster]\nlisten = ':1'\n"},
		{set, "[web]\n#listen = ':2'\n[cluster]\n# Where.\n#listen = ':2'\n", "[web]\n#listen = ':2'\n[cluster]\n# Where.\nlisten = ':1'\n"},
		{set, "[ Cluster ] # ours\r\n  Listen=':2'\r\n", "[ Cluster ] # ours\r\nlisten = ':1'\r\n"},
		{set, "[cluster]\n[web]\nlisten = ':2'\n", "[cluster]\nlisten = ':1'\n[web]\nlisten = ':2'\n"},
		{set, `cluster.listen = ":1"`, `cluster.listen = ":1"`},
		{unset, "[cluster]\nlisten = ':2'\n", "[cluster]\n#listen = ':2'\n"},
		{unset, "[web]\nlisten = ':2'", "[web]\nlisten = ':2'"},
		{Setting{"", "quota", "1 GiB"}, "[web]\n", "quota = '1 GiB'\n[web]\n"},
	} {
		check.Equal(t, c.before, check.Must(Change(c.before, c.setting))(t), c.after)
	}
}

func TestChangeRefusesWhatItWouldGarble(t *testing.T) {
	for _, text := range []string{"cluster = { nats = ['a'] }", "[cluster]\nnats = [\n'a',\n]"} {
		if got, err := Change(text, Setting{"cluster", "nats", []string{"b"}}); err == nil || !strings.Contains(err.Error(), "nats under [cluster]") {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
}
