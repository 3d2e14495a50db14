// Command exportapi is a fake API for the host example. It makes one job for each idempotency key, which takes ten seconds.
package main

import (
	"fmt"
	"log"
	"net/http"
	"net/url"
	"sync"
	"time"
)

func main() {
	var started sync.Map // key to time
	mux := http.NewServeMux()
	mux.HandleFunc("POST /exports", func(w http.ResponseWriter, r *http.Request) {
		key := r.Header.Get("Idempotency-Key")
		if _, known := started.LoadOrStore(key, time.Now()); !known {
			log.Printf("created a job for %q", r.FormValue("report"))
		}
		w.Header().Set("Location", "/exports/"+url.PathEscape(key))
		w.WriteHeader(http.StatusAccepted)
	})
	mux.HandleFunc("GET /exports/{key}", func(w http.ResponseWriter, r *http.Request) {
		switch at, known := started.Load(r.PathValue("key")); {
		case !known:
			http.NotFound(w, r)
		case time.Since(at.(time.Time)) < 10*time.Second:
			_, _ = fmt.Fprintf(w, `{"status": "running", "percent": %d}`, time.Since(at.(time.Time))/(100*time.Millisecond))
		default:
			_, _ = fmt.Fprint(w, `{"status": "done", "percent": 100, "file": "report.csv", "rows": 1200}`)
		}
	})
	mux.HandleFunc("DELETE /exports/{key}", func(_ http.ResponseWriter, r *http.Request) {
		started.Delete(r.PathValue("key"))
		log.Print("stopped a job")
	})
	server := http.Server{Addr: "127.0.0.1:8902", Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}
