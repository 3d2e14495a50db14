// Command webhook-handler takes signed webhooks, {"data": ITEM}, and pushes each item to a watch.
// It finds Temporal through TEMPORAL_ADDRESS or a profile, and otherwise at localhost:7233.
//
//	WEBHOOK_SECRET=whsec_... go run ./examples/webhook-handler -watch orders
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"

	"github.com/pollkeeper/pollkeeper"
)

func main() {
	address := flag.String("addr", "127.0.0.1:8902", "host:port to listen on")
	watch := flag.String("watch", "", "the ID of the watch to push to")
	flag.Parse()
	log.Fatal(serve(*address, *watch, strings.TrimSpace(os.Getenv("WEBHOOK_SECRET"))))
}

func serve(address, watch, secret string) error {
	if watch == "" || strings.TrimPrefix(secret, "whsec_") == "" {
		return errors.New("set -watch and WEBHOOK_SECRET")
	}
	verifier, err := webhooks.NewWebhook(secret)
	if err != nil {
		return fmt.Errorf("WEBHOOK_SECRET must be base64, with or without whsec_: %w", err)
	}
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return err
	}
	temporal, err := client.Dial(options)
	if err != nil {
		return err
	}
	defer temporal.Close()

	mux := http.NewServeMux()
	mux.Handle("POST /", handler{verifier, pollkeeper.NewClient(temporal, pollkeeper.ClientOptions{}), watch})
	log.Printf("pushing webhooks from %s to %s", address, watch)
	return (&http.Server{Addr: address, Handler: mux, ReadTimeout: 10 * time.Second}).ListenAndServe()
}
