// What the LangChain recipe in docs/frameworks.md leaves to its reader: a model, and conversations.
import { AIMessage, fakeModel } from "langchain";

// The model calls meet twice with the user's name, and then repeats what it heard.
function reply(messages) {
  const heard = messages.filter((message) => message.type === "tool").map((message) => message.text);
  if (heard.length === 2) return new AIMessage(heard.join(", "));
  const name = messages[0].text;
  return new AIMessage({ content: "", tool_calls: [{ id: name + heard.length, name: "orders_meet", args: { name } }] });
}

export const model = fakeModel();
for (let turn = 0; turn < 6; turn++) model.respond(reply); // three turns each

// Holds two conversations at once, and prints their answers.
export async function converse(chat) {
  for (const result of await Promise.all([chat("chat-ann", "ann"), chat("chat-bob", "bob")])) {
    console.log(result.messages.at(-1).text);
  }
}
