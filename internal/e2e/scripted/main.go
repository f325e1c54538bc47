// Scripted is an agent and a server for the tests of mcpcert run, both on the official Go SDK.
//
//	scripted agent CONFIG FOLDER    does what FOLDER/$MCPCERT_TASK.json says, on the servers of an mcpServers file
//	scripted notes [http]           serves notes that it keeps in memory
package main

import (
	"context"
	"log"
	"os"
)

func main() {
	var err error
	if os.Args[1] == "agent" {
		err = act(context.Background(), os.Args[2], os.Args[3])
	} else {
		err = serveNotes(len(os.Args) > 2)
	}
	if err != nil {
		log.Fatal(err)
	}
}
