package page

import (
	"bytes"
	"embed"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"example.org/ums/keys"
)

// Static is the start of the paths that [ServeStatic] serves.
const Static = "/static/"

//go:embed static
var static embed.FS

// assets is the folder static, with its style sheets joined in the order of their
// names. Dir changes with any of it, so a browser may keep each file for good.
type assets struct {
	Dir     string
	Scripts []string
	files   map[string][]byte
}

var loadAssets = sync.OnceValue(func() assets {
	a := assets{files: map[string][]byte{}}
	version := keys.NewHasher("web assets")
	entries, _ := fs.ReadDir(static, "static") // What is embedded can be read.
	for _, entry := range entries {
		name := entry.Name()
		content, _ := static.ReadFile("static/" + name)
		version.Add(content)
		switch path.Ext(name) {
		case ".css":
			name = "ums.css"
		case ".js":
			a.Scripts = append(a.Scripts, name)
		}
		a.files[name] = append(a.files[name], content...)
	}
	a.Dir = Static + version.Sum().String()[:10] + "/"
	return a
})

// mediaTypes are not left to the system's table, which on Windows may call a script plain text.
var mediaTypes = map[string]string{".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}

// ServeStatic serves the style sheet, the scripts and the logo.
func ServeStatic(w http.ResponseWriter, r *http.Request) {
	a := loadAssets()
	content, ok := a.files[strings.TrimPrefix(r.URL.Path, a.Dir)]
	if !ok {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", mediaTypes[path.Ext(r.URL.Path)])
	w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}
