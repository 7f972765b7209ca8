import { expect, test } from 'vitest';
import { readTasks } from './arrays.ts';

test.for([
  ['1-3', [1, 2, 3]],
  ['0', [0]],
  ['9,1,4-5', [1, 4, 5, 9]],
  ['0-25:10', [0, 10, 20]],
])('%s is %j', ([array, tasks]) => {
  expect(readTasks(array)).toEqual(tasks);
});

test.for([
  ['5-1', /count upwards/],
  ['1-5:0', /count upwards/],
  ['1-3,2', /task 2 twice/],
  ['0-10000', /10,000 tasks at most/],
  ['1-999999999', /10,000 tasks at most/],
])('%s is refused', ([array, message]) => {
  expect(() => readTasks(array)).toThrow(message);
});

test('10,000 tasks are allowed', () => {
  expect(readTasks('1-10000')).toHaveLength(10_000);
});
