import { render } from 'preact';
import { watchActivity } from './net/activity';
import { registerWorker } from './net/push';
import { signInFromLink } from './net/signIn';
import { App } from './ui/App';
import './style/base.css';
import './style/layout.css';
import './style/conversation.css';
import './style/room.css';
import './ui/tasks/tasks.css';

const root = document.getElementById('app');
if (root) render(<App />, root);
void signInFromLink();
// A link that is pasted into a tab that is open already changes only the fragment.
addEventListener('hashchange', () => {
  if (/^#(pair|share)=/.test(location.hash)) void signInFromLink();
});
watchActivity();
registerWorker();
